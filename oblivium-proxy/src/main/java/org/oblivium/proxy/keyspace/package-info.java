/**
 * Keys and values of any size, on numbered blocks. A directory in journaled state says where each value is; a {@link
 * org.oblivium.proxy.keyspace.Transaction} changes both, or neither.
 */
@NullMarked
package org.oblivium.proxy.keyspace;

import org.jspecify.annotations.NullMarked;
