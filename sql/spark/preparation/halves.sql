-- preparation/halves for Spark, where a small table costs least in one task.
-- Placeholders: table.
select * from $table
