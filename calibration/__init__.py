"""Do the package's tests, intervals and reliabilities mean what they say? `make calibrate` asks."""
