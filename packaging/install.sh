#!/bin/sh
# Installs stallwatch from the wheels beside this script, with no network.
# Usage: [PYTHON=python3.12] ./install.sh [PREFIX]    The default prefix is ~/.local.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
versions=$(cat "$here/python-versions")
prefix=${1:-$HOME/.local}

fits() {
    "$1" -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] not in sys.argv[1].split())' "$versions" 2>/dev/null
}

python=
if [ -n "${PYTHON:-}" ]; then
    fits "$PYTHON" && python=$PYTHON
else
    for version in 3 $versions; do
        if fits "python$version"; then
            python=python$version
            break
        fi
    done
fi
if [ -z "$python" ]; then
    echo "This installer needs one of these Python versions: $versions. Set PYTHON to the path of that Python." >&2
    exit 2
fi

mkdir -p "$prefix/bin" "$prefix/lib"
prefix=$(cd "$prefix" && pwd)
home=$prefix/lib/stallwatch
# Debian's Python often lacks ensurepip, so pip runs straight from its wheel.
"$python" -m venv --clear --without-pip "$home"
set -- "$here"/wheels/pip-*.whl
"$home/bin/python" "$1/pip" --isolated --disable-pip-version-check install --quiet \
    --no-index --find-links "$here/wheels" stallwatch
for program in stallwatch kubectl-stallwatch; do
    ln -sf "$home/bin/$program" "$prefix/bin/$program"
done

echo "Installed $("$prefix/bin/stallwatch" --version) as $prefix/bin/stallwatch"
case ":$PATH:" in
*":$prefix/bin:"*) ;;
*) echo "Add $prefix/bin to your PATH." ;;
esac
