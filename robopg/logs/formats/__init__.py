"""One reader for each format. Those that need pyarrow or rosbags are imported only when a log calls for them."""
