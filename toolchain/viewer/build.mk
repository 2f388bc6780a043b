# The page's markup, styles and script, turned into arrays in the sonde command by POSIX tools.
PAGE := toolchain/viewer/page
PAGE_MODULES := $(sort $(wildcard $(PAGE)/*.js $(PAGE)/*/*.js))
PAGE_STYLES := $(sort $(wildcard $(PAGE)/styles/*.css))

build/gen/page_markup: $(PAGE)/page.html $(PAGE_STYLES)
	mkdir -p $(@D)
	{ sed '/<style>/q' $<; cat $(PAGE_STYLES); sed '1,/<style>/d' $<; } >$@

build/gen/page_script: toolchain/viewer/bundle.awk $(PAGE_MODULES)
	mkdir -p $(@D)
	awk -v main=$(PAGE)/main.js -f $^ >$@

build/gen/page_%.c: build/gen/page_%
	{ echo 'const unsigned char page_$*[] = {'; \
	  od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g'; echo '0};'; } >$@

$(call link_into_sonde,build/gen/page_markup.c build/gen/page_script.c)
