VERSION ?= 0.2.0
BUILD   ?= build
DIST    ?= dist
MAINTAINER ?= The keyrhythm authors <keyrhythm@example.org>

PREFIX  ?= /usr/local
BINDIR  ?= $(PREFIX)/bin
SBINDIR ?= $(PREFIX)/sbin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
# libpam looks in one folder only, whatever the prefix.
PAMDIR  ?= $(patsubst %/pam_permit.so,%,$(firstword $(wildcard $(addsuffix /security/pam_permit.so, \
	/usr/lib/$(shell uname -m)-linux-* /usr/lib64 /usr/lib/*-linux-*)) /usr/lib/security))
# Which file of packaging/pam.d fits this system: debian, fedora or arch.
FAMILY  ?= $(if $(wildcard /etc/pam.d/common-auth),debian,$(if $(wildcard /etc/pam.d/password-auth),fedora,arch))

# sudo leaves Go's own folder out of PATH.
export PATH := $(PATH):/usr/local/go/bin
# The detector uses the simd package. Without this it builds too, and is slower.
export GOEXPERIMENT := simd
GO_BUILD = go build -trimpath -buildmode=pie -ldflags '-s -w -bindnow -X main.version=$(VERSION)'
CFLAGS  ?= -O2
MODULE_FLAGS = -shared -fPIC -Wall -Wextra -Werror -fstack-protector-strong -fstack-clash-protection \
	-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -s -Wl,-z,relro,-z,now,-z,defs,--version-script=pam/exports.map
SOURCES := Makefile go.mod go.sum $(shell find cmd cli internal rhythm capture detector policy account profile daemon doctor evaluate phrase ssh \
	-type f ! -name '*_test.go' ! -path '*/testdata/*' 2>/dev/null)

# Tools are built once, outside the checkout and outside go.mod.
CACHE   ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/keyrhythm
NFPM     = $(CACHE)/nfpm-v2.49.1/nfpm
GOLANGCI = $(CACHE)/golangci-lint-v2.16.0/golangci-lint
NEED     = packaging/need.sh
# The releases, which the guest upgrades from.
RELEASED = 8384c96 b161210
RELEASED_PACKAGES = $(RELEASED:%=$(CACHE)/%.deb)

RELEASE  ?= bookworm
PACKAGES ?= ./...
FUZZTIME ?= 10s
MODELSEED ?= $(shell date +%s)
MODELRUNS ?= 50

.PHONY: all install uninstall demo test test-race test-vm test-desktop test-directory test-selinux \
	bench fuzz model figures package lint clean \
	build-packages demo-packages test-packages vm-packages
.DELETE_ON_ERROR:

all: $(BUILD)/keyrhythm $(BUILD)/keyrhythmd $(BUILD)/pam_keyrhythm.so

$(BUILD)/keyrhythm $(BUILD)/keyrhythmd: $(SOURCES) $(BUILD)/.version-$(VERSION) | build-packages
	CGO_ENABLED=1 $(GO_BUILD) -o $@ ./cmd/$(@F)
	@touch $@

$(BUILD)/pam_keyrhythm.so: Makefile $(wildcard pam/*.[ch]) pam/exports.map | build-packages
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(MODULE_FLAGS) $(LDFLAGS) -o $@ pam/*.c -lpam

$(BUILD)/.version-$(VERSION):
	@mkdir -p $(@D) && rm -f $(@D)/.version-* && touch $@

build-packages:
	@$(NEED) gcc libc6-dev libpam0g-dev

demo-packages: build-packages
	@$(NEED) libnss-wrapper

test-packages: demo-packages
	@$(NEED) clang libclang-rt-dev openssh-client qemu-user

LAYOUT = DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' BINDIR='$(BINDIR)' SBINDIR='$(SBINDIR)' DATADIR='$(DATADIR)' \
	UNITDIR='$(UNITDIR)' PAMDIR='$(PAMDIR)' FAMILY='$(FAMILY)' BUILD='$(BUILD)'

install: all
	@$(LAYOUT) packaging/files.sh install
	$(if $(DESTDIR),,packaging/scripts/activate.sh)

uninstall:
	$(if $(DESTDIR),,packaging/scripts/deactivate.sh remove)
	@$(LAYOUT) packaging/files.sh remove
	$(if $(DESTDIR),,packaging/scripts/forget.sh remove)

demo: all demo-packages
	@CGO_ENABLED=1 go build -trimpath -buildmode=pie -o $(BUILD)/demo ./e2e/demo
	@$(BUILD)/demo $(BUILD)

# The tests' rigs share the product that is built here. Many tests wait on a deadline, so more run at once than there are cores.
GO_TEST = KEYRHYTHM_BUILD=$(abspath $(BUILD)) go test -count=1 -parallel $$((2 * $$(nproc)))

test: all test-packages
	$(GO_TEST) $(PACKAGES) $(TESTFLAGS)

# The rig's daemon is built with -race too. Its reports go to files, since a test may kill it or never ask how it ended.
RACES = $(abspath $(BUILD))/races
# These repeat one caller's steps hundreds of times, which shows the detector nothing new.
# The flood's test bounds the daemon's memory, which the detector multiplies, and qemu cannot map that much.
NOT_RACED = AFloodStops|OlderProcessors|KillsLoseNothing|EveryState|NeverSlowed|RealTypists|RecordedTyping|NeverBecomesReady|SimulatedOwnerPasses|HeadlineRates|Gradient|TrainingLowers|NobodyIsBoth
test-race: all test-packages
	@rm -rf $(RACES) && mkdir $(RACES)
	GORACE='log_path=$(RACES)/report atexit_sleep_ms=0' $(GO_TEST) -race -timeout 20m -skip '$(NOT_RACED)' $(PACKAGES) $(TESTFLAGS); status=$$?; \
		! grep -r '' $(RACES) && [ -z "$$(ls $(RACES))" ] && exit $$status

# RELEASE may name several, and with -j they run side by side.
test-vm: $(RELEASE:%=test-vm-%)

vm-packages: package $(RELEASED_PACKAGES)
	@$(NEED) qemu-system-x86 mmdebstrap debian-archive-keyring e2fsprogs
	$(MAKE) package VERSION=$(VERSION)+upgrade BUILD=$(BUILD)/upgrade DIST=$(BUILD)/upgrade

# A checkout with no history cannot build it, and the test of that upgrade then skips.
$(RELEASED_PACKAGES): $(CACHE)/%.deb: | package
	if git archive --output=$(BUILD)/$*.tar --prefix=$*/ $*; then \
		tar -xf $(BUILD)/$*.tar -C $(BUILD) && \
		$(MAKE) -C $(BUILD)/$* package VERSION=0 BUILD=build DIST=dist && \
		mv $(BUILD)/$*/dist/*.deb $@; \
	fi
	rm -rf $(BUILD)/$* $(BUILD)/$*.tar

# $(call guest-tests,RELEASE,VARIANT,FLAGS) builds an image and runs the tests in it. VARIANT may be empty.
define guest-tests
e2e/guest/build.sh $1 $(CACHE)/$1$(2:%=-%) $2
go test -tags vm -exec 'nice -n -20' -count=1 -timeout 90m -v ./e2e/guest $3 $(TESTFLAGS) \
	-guest $(CACHE)/$1$(2:%=-%) -variant '$2' -released '$(RELEASED_PACKAGES)' \
	-deb $(abspath $(DIST))/keyrhythm_$(VERSION)_amd64.deb \
	-upgrade $(abspath $(BUILD))/upgrade/keyrhythm_$(VERSION)+upgrade_amd64.deb
endef

test-vm-%: vm-packages
	$(call guest-tests,$*)

# DESKTOPS may choose some, as in DESKTOPS='LightDM|Swaylock'.
test-desktop: vm-packages
	$(call guest-tests,trixie,desktop,-memory 2048 -run '^TestDesktop($(DESKTOPS))' -screenshots $(abspath $(BUILD))/screenshots)

test-directory: vm-packages
	$(call guest-tests,trixie,directory,-memory 768 -run '^Test(Directory|Rollout)')

test-selinux: vm-packages
	$(call guest-tests,trixie,selinux,-memory 1024 -boot 'security=selinux systemd.default_device_timeout_sec=180' -run '^TestSELinux')

bench: demo-packages
	go test -p 1 -timeout 30m -run '^$$' -bench . ./...

fuzz: all test-packages
	$(GO_TEST) -timeout 0 ./e2e -run TestRandomRuns -model.seed $(MODELSEED) -model.runs $(MODELRUNS) -model.steps 50
	@set -e; grep -rHo --include='*_test.go' '^func Fuzz[[:alnum:]_]*' . | while IFS=': ' read -r file _ target; do \
		echo "$$target in $${file%/*}"; \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) "$${file%/*}"; \
	done

model:
	go run ./train/cmd

figures:
	evaluate/figures.sh

package: all $(NFPM)
	VERSION='$(VERSION)' BUILD='$(BUILD)' DIST='$(DIST)' NFPM='$(NFPM)' MAINTAINER='$(MAINTAINER)' packaging/package.sh

lint: build-packages $(GOLANGCI)
	go vet -tags vm ./...
	$(GOLANGCI) run

$(NFPM):
	GOBIN=$(@D) go install github.com/goreleaser/nfpm/v2/cmd/$(subst -v,@v,$(notdir $(@D)))

$(GOLANGCI):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/$(subst -v,@v,$(notdir $(@D)))

clean:
	rm -rf $(BUILD) $(DIST)
