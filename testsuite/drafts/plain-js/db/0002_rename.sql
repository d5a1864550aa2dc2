alter table votes rename to ballots;
