/** Redis's commands, a file for each family. Replies and error texts are those of Redis 7.0. */
@NullMarked
package org.oblivium.proxy.family;

import org.jspecify.annotations.NullMarked;
