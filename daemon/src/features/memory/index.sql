-- Every typed fact and constraint, once, however many files hold it.
create table fact (
    number integer primary key,
    handle text    not null unique,
    id     blob,             -- null for a constraint in Prolog, which can be several clauses
    type   integer not null, -- a FactType: 1 to 5 are about an entity (3 is a relation), 6 context, 7 constraint, 8 statement
    a, b, c,                 -- its fields, as text or numbers; b is a constraint's name
    body   blob    not null, -- a Fact message, without what details add
    main   blob,             -- for a constraint in Prolog, the id of its main clause
    slot   integer,          -- a hash of the fields before the value, the same for other spellings of them
    disputed integer not null -- then only writes see it, and it has no row in words
);
create index fact_a on fact (a, b);
create index fact_b on fact (b);
create index fact_c on fact (c, b) where c is not null;
create index fact_slot on fact (slot) where slot is not null;
create index fact_constraint on fact (type) where type = 7;

-- Every memory_detail/4 clause.
create table detail (
    id     blob primary key,
    handle text    not null,
    key    text    not null,
    value          not null,
    rank   integer not null
) without rowid;
create index detail_handle on detail (handle, key, rank);
create index detail_value on detail (key, value);

create view even_disputed as select *,
    (select value from detail d where d.handle = f.handle and key = 'label' order by rank desc, id desc) as label,
    (select value from detail d where d.handle = f.handle and key = 'probability' order by rank desc, id desc) as probability,
    (select value from detail d where d.handle = f.handle and key = 'type' order by rank desc, id desc) as value_type
from fact f;
create view described as select * from even_disputed where not disputed;

-- The layers' other facts, from the first search on. Their numbers are below zero, so typed facts count as newer.
create table ordinary (
    number integer primary key,
    id     blob not null unique,
    text   text not null
);

-- The clauses that disputes hid when the rest was last brought up to date.
create table dispute (id blob primary key) without rowid;

-- A row for each fact, under its number.
create virtual table words using fts5 (
    text, content = '', contentless_delete = 1, tokenize = "porter ascii tokenchars '#+'"
);

-- A fact that is to be found by meaning is in one of these two. A vector has a signed byte for each dimension.
create table unembedded (number integer primary key);
create table vector (number integer primary key, bytes blob not null);
-- One row: what made the vectors.
create table model (fingerprint integer);
insert into model values (null);
