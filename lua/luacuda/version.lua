--- The rock's version.
return "dev-1"
