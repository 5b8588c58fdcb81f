EXTRA_DIST += dub.sdl packaging/deb-build packaging/debian packaging/dub-build \
  packaging/dub_command.d packaging/dub_target.d

dmoduledir = $(includedir)/d
dist_dmodule_DATA = include/dgcx.d

if WITH_CLI
dist_man_MANS = packaging/dgcx.1

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = packaging/completion/dgcx
fishcompletiondir = $(datadir)/fish/vendor_completions.d
dist_fishcompletion_DATA = packaging/completion/dgcx.fish
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = packaging/completion/_dgcx
endif

# Whole folders are distributed, with whatever Python and editors have left in them.
dist-hook:
	find $(distdir) \( -name __pycache__ -o -name '*~' \) -prune -exec rm -rf {} +

# Builds the release tarball into a Debian package, in deb/.
.PHONY: deb
deb: dist
	$(srcdir)/packaging/deb-build $(distdir).tar.gz deb

distclean-local:
	rm -rf deb
