-- A dump of a database of format 1. Every later version must open it, so it is never edited.
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE platform (identity TEXT NOT NULL);
INSERT INTO platform VALUES('a6dac3a0-c84b-4dd2-9724-36bd9372422a');
CREATE TABLE records (
    created INTEGER PRIMARY KEY AUTOINCREMENT, -- in 100 ns since 1970
    endpoint TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    is_json INTEGER NOT NULL,
    file TEXT NOT NULL, -- holds a large body
    body TEXT NOT NULL);
INSERT INTO records VALUES(17988942004221249,'acme/sales/orders','6ea93b0c-7176-4a69-aa5c-ebc830804a8e',1,'','{"Net": 40.10}');
INSERT INTO records VALUES(17988942004295487,'acme/sales/orders','0c619c85-d8c1-406d-a46d-d8b5c98c43ed',0,'','<a>''; --</a>');
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    guid TEXT NOT NULL UNIQUE,
    type_id TEXT NOT NULL,
    status TEXT NOT NULL,
    message TEXT NOT NULL DEFAULT '',
    output_checksum TEXT NOT NULL DEFAULT '',
    endpoint TEXT NOT NULL, -- the bound endpoint that started it
    request TEXT NOT NULL);
INSERT INTO tasks VALUES(1,'cfecf545-10f5-464d-a964-d40e08f843b9','batchLoad.crm_in','FINISHED_OK','','ca3d163bab055381827226140568f3bef7eaac187cebd76878e0b63e9e442356','','{"Operations":["crm_in"],"Parameters":{},"HasInput":false}');
INSERT INTO tasks VALUES(2,'f29121bb-1297-449f-afa1-4922016e0de0','batchLoad.crm_full','WAITING','','','','{"Operations":["crm_full"],"Parameters":{"day":"7"},"HasInput":false}');
CREATE TABLE handler_tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task INTEGER NOT NULL REFERENCES tasks,
    name TEXT NOT NULL,
    state TEXT NOT NULL,
    message TEXT NOT NULL DEFAULT '');
INSERT INTO handler_tasks VALUES(1,1,'first','PUBLISHED','');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('records',17988942004295487);
INSERT INTO sqlite_sequence VALUES('tasks',2);
INSERT INTO sqlite_sequence VALUES('handler_tasks',1);
CREATE INDEX records_by_endpoint ON records (endpoint);
CREATE INDEX tasks_by_status ON tasks (status);
CREATE INDEX handler_tasks_by_task ON handler_tasks (task);
CREATE INDEX handler_tasks_by_state ON handler_tasks (state);
COMMIT;
