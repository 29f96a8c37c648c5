/** Being a Redis client, of the proxy or of a Redis server. */
@NullMarked
package org.oblivium.proxy.client;

import org.jspecify.annotations.NullMarked;
