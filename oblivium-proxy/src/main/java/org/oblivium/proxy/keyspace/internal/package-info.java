/** What commands need of the keyspace, and is not part of the supported API. */
@NullMarked
package org.oblivium.proxy.keyspace.internal;

import org.jspecify.annotations.NullMarked;
