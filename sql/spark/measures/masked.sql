-- As the shared query. Joining the masks would take a job of its own, to broadcast them.
-- After an unquoted `array`, Spark's parser no longer reads >> as a shift.
select subset, $keys, label, n
from $source as encoded
lateral view inline(`array`($masks)) masks as subset, $mask_names
