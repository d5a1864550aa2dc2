CREATE TABLE used_links (token TEXT PRIMARY KEY);
