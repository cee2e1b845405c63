#!/bin/sh
# Usage: install-utility.sh FOLDER REQUIREMENTS
#
# Installs Neutron from PyPI into a Python environment, for its sync utility. The utility also opens
# a Southbound database, whose schema comes from Debian's package. Needs no root.
set -eu
rm -rf "$1"
python3 -m venv "$1"
cd "$1"
apt-get -qq download ovn-central
dpkg-deb --extract ovn-central_*.deb ovn
bin/pip install --quiet --no-deps --requirement "$2"
touch .complete
