/** The journal on an Apache Ratis group, and the authenticated channels between nodes. */
@NullMarked
package org.oblivium.raft;

import org.jspecify.annotations.NullMarked;
