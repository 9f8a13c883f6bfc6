"""Record linkage: is some synthetic row somebody, on all of its columns or on some?"""
