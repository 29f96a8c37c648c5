package org.oblivium.proxy.family.internal.script;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A script, or a function of a library.
 *
 * @param id what its code is compiled under
 * @param source the code behind any shebang line
 * @param function the function's name, or null for a script
 * @param flags those that it declared, if it declared any
 */
record Program(String id, String source, @Nullable String function, Optional<List<String>> flags) {
    static final String SCRIPT_CHUNK = "@user_script";
    static final String LIBRARY_CHUNK = "@user_function";
}
