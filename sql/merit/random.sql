-- A random number from 0 to 1.
random()
