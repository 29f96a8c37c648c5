/** A process beside a Redis that runs a scheme's step in Java, for a proxy that is far away. */
@NullMarked
package org.oblivium.proxy.storagenode;

import org.jspecify.annotations.NullMarked;
