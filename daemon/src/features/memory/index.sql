-- Every typed fact and constraint, once, however many files hold it.
create table fact (
    number integer primary key,
    handle text    not null unique,
    id     blob,             -- null for a constraint in Prolog, which can be several clauses
    type   integer not null,
    a, b, c,                 -- its fields, as text or numbers; b is a constraint's name
    body   blob    not null  -- a Fact message, without what details add
);
create index fact_a on fact (a, b);
create index fact_b on fact (b);
create index fact_c on fact (c, b) where c is not null;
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

create view described as select *,
    (select value from detail d where d.handle = f.handle and key = 'label' order by rank desc, id desc) as label,
    (select value from detail d where d.handle = f.handle and key = 'probability' order by rank desc, id desc) as probability,
    (select value from detail d where d.handle = f.handle and key = 'type' order by rank desc, id desc) as value_type
from fact f;

-- A row for each fact, under its number.
create virtual table words using fts5 (
    text, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);
