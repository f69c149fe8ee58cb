-- merit/kth_smallest for Spark, whose min() gives one value only.
try_element_at(array_sort(array_agg($value)), $k)
