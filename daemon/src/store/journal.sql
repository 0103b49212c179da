-- Format versions 1 and 2. In version 2, `file` may also be `sources/NAME/ID/FILE`, `kind` may be 4, and
-- the `predicate` of a dispute or a lapse goes on with a space and the JSON of clause/mark.rs.

-- One row.
create table head (
    identity      text    not null, -- tells this journal from one that replaces it
    revision      integer not null, -- the newest
    horizon       integer not null, -- the oldest revision whose state can be rebuilt
    next_position integer not null
);

create table revision (
    number  integer primary key,
    time    integer not null, -- microseconds since 1970
    agent   text    not null,
    note    text    not null,
    request text,             -- the client's id for the write, and
    reply   blob              -- its WriteReply, for a retry
);

-- Each copy of a clause that is in a file now.
create table live (
    file      text    not null,
    position  integer not null,
    id        blob    not null,
    predicate text    not null,
    kind      integer not null, -- 0 fact, 1 rule, 2 directive, 3 directive that plkb added, 4 lapse
    text      text    not null,
    added     integer not null,
    primary key (file, position)
) without rowid;
create index live_added on live (added);

-- Each that once was.
create table past (
    file      text    not null,
    position  integer not null,
    id        blob    not null,
    predicate text    not null,
    kind      integer not null,
    text      text    not null,
    added     integer not null,
    removed   integer not null,
    line      integer not null -- when it was removed
);
create index past_added on past (added);
create index past_removed on past (removed);

-- Files that may lack the revisions from `since` on.
create table unsynced (
    file   text primary key,
    since  integer not null,
    before blob, -- if the last edit replaced or deleted the file: digests
    after  blob  -- of its content, all zero for no file
) without rowid;
