/** Work on a whole store: backup, restore, verification and migration. Each reads or writes every block, in order. */
@NullMarked
package org.oblivium.proxy.upkeep;

import org.jspecify.annotations.NullMarked;
