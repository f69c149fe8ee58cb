-- merit/random for Spark, where a lost work table is made again and must be the same.
rand(0)
