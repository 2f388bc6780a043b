$(call tidy,docs,tests/docs/app.c,)
