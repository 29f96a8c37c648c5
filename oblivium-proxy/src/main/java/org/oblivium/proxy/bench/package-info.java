/** Measures schemes against plain Redis, with real processes on loopback. It uses a proxy only as a client would. */
@NullMarked
package org.oblivium.proxy.bench;

import org.jspecify.annotations.NullMarked;
