--- The release. The Makefile reads it here, and a spec holds the versioned rockspec to it.
return "1.0.0"
