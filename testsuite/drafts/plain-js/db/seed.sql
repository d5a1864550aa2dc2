insert into ballots values (1, 'p', 'v', 1);
