/** The state folder, and the description of the store that its journal maps. */
@NullMarked
package org.oblivium.proxy.state;

import org.jspecify.annotations.NullMarked;
