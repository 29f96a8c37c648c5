/** What the proxy needs of the pipes between nodes beyond the released API. It may change in any release. */
@NullMarked
package org.oblivium.raft.internal;

import org.jspecify.annotations.NullMarked;
