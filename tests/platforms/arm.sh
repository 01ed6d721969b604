#!/bin/sh
# Makes FOLDER/python, which is Python for 64-bit ARM under qemu-user, with the wheels of the given requirements.
# It needs Debian 12 on x86-64, and installs nothing outside FOLDER.
#
#     arm.sh FOLDER PYTHON REQUIREMENT...
set -eu
mkdir -p "$1"
folder=$(cd "$1" && pwd) python=$2
shift 2

"$python" -m uv pip install --quiet --compile-bytecode --target "$folder/site" --only-binary :all: \
    --python-version 3.11 --python-platform aarch64-manylinux_2_36 "$@"

fetch() { # ARCHITECTURE PACKAGE...: unpacks Debian's packages, and those that they need, in a folder of that name
    architecture=$1 state=$folder/apt/$1
    shift
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    touch "$state/status"
    cat > "$state/options" <<END
APT::Architecture "$architecture"; APT::Architectures { "$architecture"; }; Debug::NoLocking "true";
Dir::State::Lists "$state/lists"; Dir::State::Status "$state/status"; Dir::Cache "$state";
END
    apt-get -qq -c "$state/options" update
    apt-get -qq -c "$state/options" install --download-only --no-install-recommends "$@"
    for package in "$state"/archives/*.deb; do dpkg -x "$package" "$folder/$architecture"; done
}
fetch arm64 python3.11 libstdc++6
fetch amd64 qemu-user-static
"$python" -m compileall -q "$folder/arm64/usr/lib/python3.11" # which would take the emulator minutes

# Python takes this script for its own executable, so that the processes that it starts are emulated too.
cat > "$folder/python" <<END
#!/bin/sh
export PYTHONHOME="$folder/arm64/usr" PYTHONPATH="\${PYTHONPATH:+\$PYTHONPATH:}$folder/site"
exec "$folder/amd64/usr/bin/qemu-aarch64-static" -cpu neoverse-n1 -L "$folder/arm64" -0 "$folder/python" \\
    "$folder/arm64/usr/bin/python3.11" "\$@"
END
chmod +x "$folder/python"
