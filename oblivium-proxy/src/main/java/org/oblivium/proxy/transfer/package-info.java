/** Copying all data between a Redis and a proxy, as a client of both. */
@NullMarked
package org.oblivium.proxy.transfer;

import org.jspecify.annotations.NullMarked;
