#!/bin/sh
# Stands in for a build script: repeats what the real one said. One that has not run yet belongs
# to no dependency of the crate.
cat "$KERNITE_REAL${OUT_DIR#"$KERNITE_REPLAYED"}/../output" 2>/dev/null || true
