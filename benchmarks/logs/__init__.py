"""How long `robopg inspect` takes over an hour and ten hours of logging, and a bag beside a plain rosbags loop."""
