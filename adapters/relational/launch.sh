# shellcheck shell=bash
# What the `run` scripts of Operaton and Flowable share. Source this file in the adapter's folder.

# shellcheck source=adapters/kits/java/build.sh
. ../kits/java/build.sh

# launch CLASS [--bugs [NAME]...]
# Builds the adapter if need be, and starts it. With --bugs it runs the tests in bugs/ instead.
launch() {
    find_jdk
    build_once "$PWD" "$PWD/target"
    local main=$1 class_path
    class_path=target/classes:$(cat target/classpath)
    shift
    if [ "${1:-}" = --bugs ]; then
        main=bugs.Bugs class_path=target/bugs:$(cat target/classpath)
        "$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 -proc:none -Xlint:all,-classfile,-path -Werror \
            -d target/bugs -cp "$class_path" ../relational/bugs/*.java bugs/*.java
        shift
    elif [ $# -gt 0 ]; then
        echo "Unknown argument: $1. The only one is --bugs, with the names of bugs or without." >&2
        exit 2
    fi
    # In a run of a minute, Java's second compiler takes more time than it saves.
    exec "$JAVA_HOME/bin/java" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xms128m -Xmx448m -Xss64m \
        -XX:-OmitStackTraceInFastThrow -Duser.timezone=UTC -cp "$class_path" "$main" "$@"
}
