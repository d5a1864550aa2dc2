create table votes (id integer primary key, poll text, voter_id text, weight integer);
