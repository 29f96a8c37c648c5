/** Real Lua 5.1 in a sandbox, with the libraries that Redis gives its scripts. */
@NullMarked
package org.oblivium.proxy.lua;

import org.jspecify.annotations.NullMarked;
