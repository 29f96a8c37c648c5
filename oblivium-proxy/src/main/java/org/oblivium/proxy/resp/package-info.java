/** The listener, and the Redis protocol: bytes to commands, and replies to bytes. */
@NullMarked
package org.oblivium.proxy.resp;

import org.jspecify.annotations.NullMarked;
