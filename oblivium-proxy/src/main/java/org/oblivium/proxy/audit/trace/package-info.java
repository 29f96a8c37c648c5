/** Reads what {@code redis-cli MONITOR} saved, and turns it into block accesses. */
@NullMarked
package org.oblivium.proxy.audit.trace;

import org.jspecify.annotations.NullMarked;
