/** Child processes, their ports and their scratch folders, for the sub-commands that start servers. */
@NullMarked
package org.oblivium.proxy.internal;

import org.jspecify.annotations.NullMarked;
