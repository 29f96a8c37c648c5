/** Sends each command to the shard that has its keys, and joins the replies of those that span shards. */
@NullMarked
package org.oblivium.proxy.route;

import org.jspecify.annotations.NullMarked;
