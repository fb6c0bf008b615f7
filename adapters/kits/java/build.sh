# shellcheck shell=bash
# What the `run` script of a Java adapter needs: a JDK, and a build on first use. Source this file.

KIT=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# The script `install` beside this file puts a JDK and Maven here, if the machine lacks one.
PATH=$PATH:$KIT/target/jdk/bin

# Exports JAVA_HOME for the first JDK of version 21 or newer that it finds, and sets JAVA_QUIET to
# an option that keeps its warnings down, or to nothing.
find_jdk() {
    local home on_path version
    JAVA_QUIET=
    on_path=$(readlink -f "$(command -v javac)" 2>/dev/null) || true
    for home in "${JAVA_HOME:-}" "${on_path%/bin/javac}" "$KIT"/target/jdk/lib/jvm /usr/lib/jvm/* \
        /Library/Java/JavaVirtualMachines/*/Contents/Home "${HOME:-}"/.sdkman/candidates/java/*; do
        [ -n "$home" ] && [ -x "$home/bin/javac" ] && [ -f "$home/release" ] || continue
        version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$home/release")
        if [ "${version:-0}" -ge 21 ]; then
            export JAVA_HOME=$home
            # Newer versions warn about many libraries' use of sun.misc.Unsafe.
            [ "$version" -lt 23 ] || JAVA_QUIET=--sun-misc-unsafe-memory-access=allow
            return
        fi
    done
    echo "This adapter needs a JDK of version 21 or newer. Install one, such as the package" \
        "openjdk-21-jdk-headless, or set JAVA_HOME to its folder." >&2
    return 1
}

# Runs Maven away from the protocol's input and output, and shows its warnings and errors if it fails.
maven() {
    if ! command -v mvn >/dev/null; then
        echo "This adapter is built by Maven on first use. Install it, such as the package maven," \
            "so that mvn is on the PATH." >&2
        return 1
    fi
    local log
    if ! log=$(MAVEN_OPTS="-XX:+UseSerialGC -XX:TieredStopAtLevel=1 $JAVA_QUIET ${MAVEN_OPTS:-}" \
        mvn --batch-mode --no-transfer-progress "$@" </dev/null 2>&1); then
        grep -v '^\[INFO\]' <<<"$log" >&2
        return 1
    fi
}

# build_once PROJECT OUTPUT [MAVEN ARGUMENT]...
# Compiles the project into the folder OUTPUT, unless that holds a build of these sources. The
# project's pom must build in ${output}. OUTPUT/classpath then lists the jars that it depends on.
build_once() (
    project=$1 output=$2
    shift 2
    sources=$(find -L "$project/pom.xml" "$project/src" "$KIT/src" -type f -print0 |
        LC_ALL=C sort -z | xargs -0 cksum | cksum)
    # Several workers start at once; one builds and the others wait.
    exec 9<"$project/pom.xml"
    flock 9
    [ "$(cat "$output/built" 2>/dev/null)" != "$sources" ] || return 0
    rm -rf "$output"
    maven --file "$project/pom.xml" -Doutput="$output" -Dmdep.outputFile="$output/classpath" "$@" \
        test-compile org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath || return
    echo "$sources" >"$output/built"
)
