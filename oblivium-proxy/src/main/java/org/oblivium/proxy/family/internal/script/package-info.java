/** Commands that load and run Lua scripts and functions. */
@NullMarked
package org.oblivium.proxy.family.internal.script;

import org.jspecify.annotations.NullMarked;
