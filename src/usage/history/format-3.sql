-- Tables as they were printed, by a hash of all else that they follow from. Every write empties it.
CREATE TABLE answers (question INTEGER PRIMARY KEY, printed BLOB NOT NULL) STRICT;

-- An older kitchen that still has this file open goes on scanning, and knows nothing of the above.
CREATE TRIGGER scans_void_answers AFTER INSERT ON files BEGIN DELETE FROM answers; END;
