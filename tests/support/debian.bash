# SPDX-License-Identifier: GPL-2.0
# A clean Debian in a directory, from the mirror that this machine uses. It needs root.
# shellcheck shell=bash

# debian_make DIRECTORY 'PACKAGES' [RELEASE]: a package is a name, or the absolute path of a .deb
# file. The release is 12 unless it is given.
debian_make() {
	local -A codenames=([12]=bookworm [13]=trixie)
	local codename=${codenames[${3:-12}]:?is not a release of Debian that is tested}
	local here settings

	here=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	settings=$(apt-config dump | grep -iE '^Acquire::(.*Proxy|Check-)' || :)
	# shellcheck disable=SC2016 # apt expands these.
	apt-get indextargets --no-release-info --format 'deb $(REPO_URI) $(RELEASE) main' |
		sed -nE "s/ $here(-security)? / $codename\1 /p" | sort -u |
		mmdebstrap --quiet --variant=apt --aptopt="Acquire::Retries 3; ${settings//$'\n'/ }" \
			--hook-dir=/usr/share/mmdebstrap/hooks/file-mirror-automount \
			--include="$2" "$codename" "$1" -
}

# debian_run DIRECTORY 'SHELL LINE': with a clean environment. The mounts end with it.
debian_run() {
	# shellcheck disable=SC2016 # The inner shell expands these.
	unshare --mount bash -ec '
		mount --bind "$1" "$1"
		cd "$1"
		for name in proc sys dev; do
			mount --rbind /$name $name
		done
		exec chroot . env -i HOME=/root LANG=C.UTF-8 \
			PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin bash -ec "$2"' - "$(readlink -f "$1")" "$2"
}
