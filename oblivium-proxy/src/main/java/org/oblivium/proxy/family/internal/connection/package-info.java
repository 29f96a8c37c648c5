/** Commands on a client's own session: logging in, transactions and pub/sub. */
@NullMarked
package org.oblivium.proxy.family.internal.connection;

import org.jspecify.annotations.NullMarked;
