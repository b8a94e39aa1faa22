### What `cam log` says.
