"""`waitfor demo`: each race on the fake cloud, without and with the real program."""
