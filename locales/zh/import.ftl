### What `cam import` says.
