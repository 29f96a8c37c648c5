/** What several layers share and the supported API leaves out: the memory budget, and child processes. */
@NullMarked
package org.oblivium.proxy.internal;

import org.jspecify.annotations.NullMarked;
